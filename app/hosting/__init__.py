"""Looking after a workspace: metrics, backups and deleting projects."""
