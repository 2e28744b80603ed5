"""What people read: graded notebooks, feedback, the report, exports and LMS sheets."""
