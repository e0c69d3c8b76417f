"""Who is on an alert, who is pinged when nobody is, and where its runbook is."""
