<?xml version="1.0" encoding="UTF-8"?>
<!--
  Deploys cistern.rar from the server's folder and binds two pools. Their settings are read from
  cistern/ in that folder. For another pool, copy a block and change its name throughout.

    <include location="liberty.xml"/>
-->
<server>
  <featureManager>
    <feature>connectors-2.1</feature>
    <feature>jndi-1.0</feature>
  </featureManager>
  <transaction recoverOnStartup="true" heuristicRetryInterval="5s" heuristicRetryLimit="0"/>
  <resourceAdapter id="cistern" location="${server.config.dir}/cistern.rar"/>

  <!-- JDBC: jdbc/main -->
  <connectionFactory id="main" jndiName="jdbc/main">
    <connectionManager maxPoolSize="0" maxIdleTime="-1"/>
    <properties.cistern.DataSource poolName="main" configFile="${server.config.dir}/cistern/main.properties"/>
  </connectionFactory>

  <!-- Redis: redis/cache -->
  <connectionFactory id="cache" jndiName="redis/cache">
    <connectionManager maxPoolSize="0" maxIdleTime="-1"/>
    <properties.cistern.RedisConnectionFactory poolName="cache" configFile="${server.config.dir}/cistern/cache.properties"/>
  </connectionFactory>

</server>
