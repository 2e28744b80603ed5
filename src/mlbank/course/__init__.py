"""What a course is made of: its settings, folders, lessons, language, verdicts and deadlines."""
