<job id="jberet" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <step id="copy">
    <chunk item-count="2">
      <reader ref="jdbcItemReader">
        <properties>
          <property name="dataSourceLookup" value="java:/#{jobParameters['source']}"/>
          <property name="sql" value="select concat(name, '2') from items"/>
          <property name="resultSetProperties" value="resultSetType=TYPE_SCROLL_INSENSITIVE"/>
          <property name="beanType" value="java.util.List"/>
        </properties>
      </reader>
      <writer ref="jdbcItemWriter">
        <properties>
          <property name="dataSourceLookup" value="java:/#{jobParameters['source']}"/>
          <property name="sql" value="insert into items (name) values (?)"/>
          <property name="beanType" value="java.util.List"/>
        </properties>
      </writer>
    </chunk>
  </step>
</job>
