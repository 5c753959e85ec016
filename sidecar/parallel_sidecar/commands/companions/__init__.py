"""The commands of the optional features."""
