"""Daily life: people who go to places, use the furniture and wait for each other, one move at a time."""
