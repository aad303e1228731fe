<job id="portable" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <step id="copy">
    <chunk item-count="2">
      <reader ref="reader">
        <properties><property name="source" value="#{jobParameters['source']}"/></properties>
      </reader>
      <writer ref="writer">
        <properties><property name="source" value="#{jobParameters['source']}"/></properties>
      </writer>
    </chunk>
  </step>
</job>
