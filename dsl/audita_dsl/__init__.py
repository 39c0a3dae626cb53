"""The duty language: its compiler to the core registry, and the tools for its authors."""
