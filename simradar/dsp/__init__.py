"""From ADC cubes to spectrograms, point clouds and tracks."""
