"""From the alarm log to kinds, sequences, floods, the operator's load and next alarms."""
