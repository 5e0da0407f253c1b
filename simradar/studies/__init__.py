"""Work that needs both simulation and real data or learning."""
