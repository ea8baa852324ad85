site_name: glmstab
site_description: How stable a model selection is, and how much apparent performance flatters
use_directory_urls: false # so that the built pages can also be opened from a disk

theme:
  name: material
  font: false # the site loads nothing from the network
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey

extra_css: [style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - def_list
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Home: index.md
  - first-analysis.md
  - coming-from-r.md
  - Guides:
      - guides/stability.md
      - guides/validation.md
      - guides/final-model.md
      - guides/external.md
      - guides/survival.md
      - guides/ordinal.md
      - guides/missing.md
      - guides/dependent.md
      - guides/forms.md
      - guides/averaging.md
      - guides/shrinkage.md
      - guides/comparing.md
      - guides/reports.md
      - guides/long-runs.md
  - Reference:
      - Writing a procedure:
          - reference/language.md
          - reference/options.md
          - reference/formulas.md
          - reference/from-r.md
      - Models:
          - reference/families.md
          - reference/survival.md
          - reference/ordinal.md
      - Selection:
          - reference/searches.md
          - reference/forms.md
          - reference/many-models.md
          - reference/lasso.md
          - reference/shrinkage.md
          - reference/preprocessing.md
          - reference/imputation.md
          - reference/learners.md
      - reference/resampling.md
      - Results:
          - reference/results.md
          - reference/validation.md
          - reference/model.md
          - reference/external.md
          - reference/reports.md
          - reference/storing.md
      - Running:
          - reference/command.md
          - reference/files.md
          - reference/parallel.md
      - Evidence:
          - reference/accuracy.md
          - reference/performance.md
          - reference/differences-from-r.md
  - API:
      - api/index.md
      - api/functions.md
      - api/procedure.md
      - api/result.md
      - api/selection.md
      - api/validation.md
      - api/comparison.md
  - glossary.md
  - references.md
  - Development:
      - development/architecture.md
      - development/numerics.md
      - development/extending.md
