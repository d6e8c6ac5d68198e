# `make hooks` turns these on. They run the tools in .venv, so their versions are those of the lock file.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: lint
        name: types and layers
        entry: make lint
        language: system
        files: ^(analysis/|dashboard/|pyproject\.toml)
        pass_filenames: false
