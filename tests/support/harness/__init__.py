"""The real engine, listeners and store in the test's process, with the sandbox and an in-memory Airflow.

Time stands still and no background work runs until the test says so. Every wait for something in Slack
says so, and its timeout is counted on the injected clock.
"""
