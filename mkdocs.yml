# The course as a website: python -m mkdocs build. tools/site.py runs the notebooks and adds their pages.
site_name: ctxlab
site_description: A five-day course in context engineering
strict: true
use_directory_urls: false
hooks: [tools/site.py]
theme:
  name: material
  font: false # Fonts would be loaded from another site.
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }
plugins:
  # Chinese has no spaces, so each character is a word. tools/site_search.js puts them together.
  - search: { separator: '[\s\-，。、：；？！（）“”]+|(?=[一-鿿])|(?<=[一-鿿])' }
extra_css: [site.css]
markdown_extensions:
  - attr_list
  - md_in_html
  - sane_lists
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
validation: { omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn }
nav:
  - Start here: index.md
  - The course:
      - lessons/day1_measure.md
      - lessons/day2_prompt.md
      - lessons/day3_tools.md
      - lessons/day4_history.md
      - lessons/day5_cost.md
      - lessons/capstone.md
      - lessons/glossary.md
  - Electives:
      - lessons/builder.md
      - lessons/code_mode.md
      - lessons/engine.md
      - lessons/maintainer.md
      - lessons/memory.md
  - Manual:
      - students.md
      - instructors.md
      - grading.md
      - agent.md
      - policies.md
      - evaluation.md
      - transcripts.md
      - replay.md
      - middleware.md
      - live.md
      - mock.md
      - experiments.md
      - benchmarks.md
      - CHANGELOG.md
  - 中文:
      - zh/index.md
      - zh/day1_measure.md
      - zh/day2_prompt.md
      - zh/day3_tools.md
      - zh/day4_history.md
      - zh/day5_cost.md
      - zh/capstone.md
      - zh/glossary.md
  - For maintainers:
      - architecture.md
      - authoring.md
