"""The benchmark driver: main.py is the entry point."""
