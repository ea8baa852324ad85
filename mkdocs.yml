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

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - def_list
  - pymdownx.highlight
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
  - coming-from-r.md
  - Reference:
      - reference/language.md
      - reference/options.md
      - reference/formulas.md
      - reference/families.md
      - reference/survival.md
      - reference/ordinal.md
      - reference/searches.md
      - reference/forms.md
      - reference/many-models.md
      - reference/lasso.md
      - reference/shrinkage.md
      - reference/preprocessing.md
      - reference/imputation.md
      - reference/resampling.md
      - reference/results.md
      - reference/validation.md
      - reference/model.md
      - reference/external.md
      - reference/learners.md
      - reference/reports.md
      - reference/storing.md
      - reference/command.md
      - reference/files.md
      - reference/parallel.md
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
  - Development:
      - development/architecture.md
      - development/numerics.md
      - development/extending.md
