<Server port="-1">
  <GlobalNamingResources>
    <Resource name="jdbc/everybody" auth="Container" type="javax.sql.DataSource"
              factory="io.cistern.jdbc.CisternDataSourceFactory"
              url="${db.url}?ApplicationName=everybody" username="${db.user}" password="${db.password}"/>
    <Resource name="redis/common" type="io.cistern.redis.RedisConnectionFactory"
              factory="io.cistern.redis.CisternRedisFactory" url="${redis.url}"/>
  </GlobalNamingResources>
  <Service name="Catalina">
    <Connector address="${http.host}" port="${http.port}"/>
    <Engine name="Catalina" defaultHost="localhost" backgroundProcessorDelay="1">
      <Host name="localhost" appBase="webapps" autoDeploy="true"/>
    </Engine>
  </Service>
</Server>
