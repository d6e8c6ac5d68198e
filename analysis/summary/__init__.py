"""What spans the methods: findings, looking one thing up in all of them, and where they agree."""
