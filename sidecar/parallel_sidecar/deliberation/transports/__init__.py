"""Publishing an idea on GitHub or GitLab. The files stay the record, and a host only mirrors them."""
