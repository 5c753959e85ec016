"""The program that drives Chromium. It is a process of its own, so the sidecar never loads Playwright."""
