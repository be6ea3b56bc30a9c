"""What two services must agree on: plans, evidence, verdicts, questions and progress."""
