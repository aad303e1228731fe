<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.cistern</groupId>
    <artifactId>cistern-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>cistern-ejb</artifactId>
  <description>PoolAdmin, a role-secured bean over the MBeans.</description>
  <packaging>ejb</packaging>

  <dependencies>
    <dependency>
      <groupId>io.cistern</groupId>
      <artifactId>cistern-mbeans</artifactId>
    </dependency>
    <dependency>
      <groupId>jakarta.platform</groupId>
      <artifactId>jakarta.jakartaee-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-ejb-plugin</artifactId>
        <configuration>
          <ejbVersion>4.0</ejbVersion>
          <generateClient>true</generateClient>
          <clientExcludes>
            <clientExclude>**/*Bean.class</clientExclude>
            <clientExclude>META-INF/glassfish-ejb-jar.xml</clientExclude>
          </clientExcludes>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
