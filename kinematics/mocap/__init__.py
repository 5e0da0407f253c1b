"""Motion capture: from a file, through its rig, to a clip that any subject can replay."""
