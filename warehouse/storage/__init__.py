"""Where the warehouse lives, and how a build is written, audited and published."""
