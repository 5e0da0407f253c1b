"""What is checked on a live board: the link, the models and the simulator."""
