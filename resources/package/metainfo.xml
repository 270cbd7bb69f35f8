<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tensorloupe.tensorloupe</id>
  <name>tensorloupe</name>
  <summary>See inside the models that you train</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Drop a file on the window and see inside it, with no Python and no need to trust the file.
      Each job is also a subcommand.
    </p>
    <ul>
      <li>A checkpoint's tensors, what is wrong with them, and what changed between two</li>
      <li>What a classifier looks at in a photo, and whether to believe the map</li>
      <li>Faults in a padded batch's masks and labels</li>
      <li>A tagger's spans, errors and CRF lattice</li>
      <li>BLEU, chrF and ROUGE, down to the words</li>
    </ul>
  </description>
  <launchable type="desktop-id">tensorloupe.desktop</launchable>
  <provides>
    <binary>tensorloupe</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
