site_name: fastvec
site_description: The fastest way to train word vectors on a CPU
site_dir: build/site
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false # The theme would fetch its fonts from another host.
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [site.css]

hooks: [tools/site_pages.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [tools/site_docstrings.py]
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            line_length: 100
            inherited_members: true
            filters: ["!^_", "!^(to|from)_state$"]
            members_order: alphabetical
            heading_level: 1
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            docstring_section_style: list
            docstring_options:
              warnings: false # Griffe knows neither a model's options nor two arguments on one line.
              returns_multiple_items: false

markdown_extensions:
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences: { preserve_tabs: true }
  - toc: { permalink: true, toc_depth: 3 }

not_in_nav: api/*
nav:
  - Start:
      - Overview: index.md
      - Installing: installing.md
      - Tutorial: tutorial.md
      - Where to get data: data.md
      - From gensim: gensim.md
      - From fastText: fasttext.md
      - From word2vec.c and GloVe: original-tools.md
  - Word vectors:
      - word2vec: word2vec.md
      - Corpora: corpora.md
      - Queries, plots and scores: vectors.md
      - Subwords: subwords.md
      - GloVe and count models: glove.md
      - Phrases: phrases.md
      - Sentence vectors: sentences.md
      - Aligning two languages: alignment.md
      - Checkpoints and updates: long-runs.md
      - Training on a cluster: clusters.md
      - scikit-learn: scikit-learn.md
  - Items and graphs:
      - Items: items.md
      - Graphs: graphs.md
  - Sentence models:
      - Calling them: sentence-models.md
      - Text classifier: classifier.md
      - Dependency parser: parser.md
      - Constituency parser: constituency.md
      - Named entities: ner.md
      - Sentiment: sentiment.md
      - Relatedness: relatedness.md
      - Language models: language-models.md
      - Knowledge bases: knowledge.md
  - Reference:
      - Commands: commands.md
      - Python API: api.md
      - Options: options.md
      - Files and limits: formats.md
      - CSV and other tables: tables.md
      - Errors: errors.md
      - Papers: papers.md
      - Changelog: changelog.md
  - Internals:
      - Architecture: architecture.md
      - Why it is fast: speed.md
      - Benchmarks: benchmarks.md
      - Contributing: contributing.md
      - Licence: licence.md
