<?xml version="1.0" encoding="UTF-8"?>
<connector xmlns="https://jakarta.ee/xml/ns/jakartaee"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="https://jakarta.ee/xml/ns/jakartaee https://jakarta.ee/xml/ns/jakartaee/connector_2_1.xsd"
    version="2.1" metadata-complete="true">
  <display-name>Cistern</display-name>
  <vendor-name>Cistern</vendor-name>
  <eis-type>JDBC databases and Redis</eis-type>
  <resourceadapter-version>@version@</resourceadapter-version>
  <resourceadapter>
    <resourceadapter-class>io.cistern.adapter.CisternResourceAdapter</resourceadapter-class>
    <outbound-resourceadapter>
      <connection-definition>
        <managedconnectionfactory-class>io.cistern.adapter.JdbcManagedConnectionFactory</managedconnectionfactory-class>
@jdbc@
        <connectionfactory-interface>javax.sql.DataSource</connectionfactory-interface>
        <connectionfactory-impl-class>io.cistern.adapter.internal.jdbc.ServerDataSource</connectionfactory-impl-class>
        <connection-interface>java.lang.AutoCloseable</connection-interface>
        <connection-impl-class>io.cistern.adapter.internal.spi.ServerHandle</connection-impl-class>
      </connection-definition>
      <connection-definition>
        <managedconnectionfactory-class>io.cistern.adapter.RedisManagedConnectionFactory</managedconnectionfactory-class>
@redis@
        <connectionfactory-interface>io.cistern.redis.RedisConnectionFactory</connectionfactory-interface>
        <connectionfactory-impl-class>io.cistern.adapter.internal.redis.ServerRedisFactory</connectionfactory-impl-class>
        <connection-interface>java.lang.AutoCloseable</connection-interface>
        <connection-impl-class>io.cistern.adapter.internal.spi.ServerHandle</connection-impl-class>
      </connection-definition>
      <transaction-support>XATransaction</transaction-support>
      <authentication-mechanism>
        <authentication-mechanism-type>BasicPassword</authentication-mechanism-type>
        <credential-interface>jakarta.resource.spi.security.PasswordCredential</credential-interface>
      </authentication-mechanism>
      <reauthentication-support>false</reauthentication-support>
    </outbound-resourceadapter>
  </resourceadapter>
</connector>
