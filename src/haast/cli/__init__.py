"""The `haast` command. Each command imports what it needs when it runs, so that help appears at once."""
