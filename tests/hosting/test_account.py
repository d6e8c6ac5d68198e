"""The Account page, and the way back to a view once a session has ended."""

PAGE = {"Accept": "text/html"}


def test_it_lists_what_its_user_has_shared_and_stops_sharing(lab, visit):
    ada, cleo = visit(lab, "ada"), visit(lab, "cleo")
    assert all(text in ada.page("account") for text in ("Secret cohort", "cleo", "Stop sharing"))
    assert "Secret cohort" not in cleo.page("account")
    assert "error" in cleo.act("account-stop_sharing", kind="cohort", id=lab.cohort)
    assert lab.cleo.cohorts.find(lab.cohort)
    for grant in lab.shares.given_by(lab.ada.owner):
        ada.act("account-stop_sharing", kind=grant.kind, id=grant.id)
    assert lab.shares.given_by(lab.ada.owner) == []
    assert not lab.cleo.cohorts.find(lab.cohort)


def test_an_ended_session_leads_to_sign_in_and_back(lab, visit):
    ada, view = visit(lab, "ada"), f"/portraits?cohort={lab.cohort}&tab=spots"
    assert "Sign out" in ada.section("shell-sidebar", view).text
    lab.accounts.change(lab.ada.owner)
    assert "Your session has ended" in ada.http.get(view, headers=PAGE, follow_redirects=True).text
    assert ada.sign_in("ada").location == view
