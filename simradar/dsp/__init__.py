"""From ADC cubes to spectrograms and point clouds."""
