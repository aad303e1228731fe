<?xml version="1.0" encoding="UTF-8"?>
<!-- WildFly puts java:/ before a name. The other servers find jdbc/main as it stands. -->
<jboss-web>
  <resource-ref>
    <res-ref-name>jdbc/main</res-ref-name>
    <res-type>javax.sql.DataSource</res-type>
    <jndi-name>java:/jdbc/main</jndi-name>
  </resource-ref>
</jboss-web>
