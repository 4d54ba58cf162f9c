site_name: bayesbounds
theme:
  name: material
  font: false
hooks: [docs/render_formulas.py]
exclude_docs: |
  *.py
  __pycache__/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {show_root_heading: true, show_source: false, heading_level: 3}
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}
validation: {anchors: warn}
nav:
  - Which guarantee do I need?: index.md
  - Jobs: [certify.md, monitor.md, policy.md, aggregate.md, models.md]
  - Theory:
      - theory/lemma.md
      - theory/martingales.md
      - theory/pac-bayes.md
      - theory/exact-tail.md
      - theory/betting.md
      - theory/regret.md
      - theory/votes.md
      - theory/papers.md
  - Reference: [files.md, formats.md, api.md, architecture.md, benchmarks.md]
