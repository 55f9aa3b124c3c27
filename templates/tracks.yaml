# yaml-language-server: $schema=.loop/cache/tracks.schema.json
# trackloop's settings. A track's meta.yaml overrides them, and a flag overrides both.
version: 1

{{agent}}

{{checks}}

{{allow_commands}}

# Agents work in a private checkout, if the checks pass there, so you can keep
# working in this one.
isolate: auto

# Agents and checks cannot write outside that checkout, or read your keys, where
# this system's sandbox works.
sandbox: auto

# A run pauses once its track has cost this much, estimated at API prices.
# budget: { usd: 20 }

# What goes wrong is kept in .loop/memory/, for later prompts.
memory: learn

default_criteria:
  reflection:
    - Say what you would change next, and why
  validation:
    - Say what you ran, and what it showed
  completion:
    - The goal is met in full, with nothing stubbed or left for later

tracks: []
