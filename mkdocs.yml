site_name: rmle
site_description: Regression and maximum likelihood from R formulas, printed as R prints them
# With plain file names and no highlight.js, the built site opens from disk and needs no network.
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false
extra_css: [style.css]

nav:
  - Home: index.md
  - Start:
      - first-fit.md
      - coming-from-r.md
      - differences.md
      - poisson-regression.md
      - cobb-douglas.md
  - Regression:
      - data.md
      - formulas.md
      - families.md
      - comparing-models.md
      - prediction-and-diagnostics.md
      - tests-and-robust-errors.md
      - large-data.md
      - command-line.md
  - Other models:
      - maximum-likelihood.md
      - time-series.md
      - spatial.md
      - trees.md
  - Look up:
      - reference.md
      - speed.md
      - architecture.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: {noclasses: true, pygments_lang_class: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            # Decorators make many of the public functions, so read them as Python does.
            force_inspection: true
            docstring_options: {warn_missing_types: false}
            heading_level: 3
            line_length: 1000
            members: false
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
