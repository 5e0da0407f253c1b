"""The code behind the scripts in `experiments/`: all that belongs to one paper or data set."""
