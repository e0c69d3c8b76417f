"""Who is on an alert: taking it, handing it over, escalation and runbooks."""
