"""Replaying evaluations against the sample agent, and scoring the conversations.

Tool calls and transfers follow Google's documented rules. These stand in for its judges:

- Semantic similarity, `semantic` arguments, milestones, rubrics: overlap of key words.
- Hallucination: each figure in a reply must come from the user, a tool or the shop's policy.
- Custom expectation: the agent must say the phrases that the prompt quotes; after "never" or "not", none of them.
  Other prompts are skipped.
- Simulated user: says each milestone, or else the task, and answers questions with the user facts.
"""
