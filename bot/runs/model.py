"""The kinds of message that follow a run's card."""

# Says in the card's thread how the run ended. Its subject is an ending.
NOTICE_MESSAGE = "notice"
# A picture of the run's graph.
PICTURE_MESSAGE = "picture"
