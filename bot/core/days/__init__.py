"""Days of data: which day a run is for, which runs a day is due, and running a day or a range of them."""
