"""The user's web app in a browser: picking its elements, and its pages before and after a task."""
