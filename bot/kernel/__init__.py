"""What every feature builds on: settings, the database, jobs, the outbox, actions and access."""
