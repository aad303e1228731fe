<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.cistern</groupId>
    <artifactId>cistern-parent</artifactId>
    <version>0.2.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>cistern-rar</artifactId>
  <description>Packages cistern.rar.</description>
  <packaging>rar</packaging>

  <properties>
    <!-- Its one class only writes the descriptor. -->
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
    <rar.content>${project.build.directory}/${project.build.finalName}</rar.content>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.cistern</groupId>
      <artifactId>cistern-adapter</artifactId>
      <exclusions>
        <!-- GlassFish would load it in place of an application's own, and silence its log. -->
        <exclusion>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-api</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <finalName>cistern</finalName>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.1</version>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>io.cistern.rar.Descriptor</mainClass>
              <classpathScope>compile</classpathScope>
              <arguments>
                <argument>${project.basedir}/src/main/descriptor/ra.xml</argument>
                <argument>${rar.content}/META-INF/ra.xml</argument>
                <argument>${project.version}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>licenses</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <includes>META-INF/LICENSE*,META-INF/NOTICE*</includes>
              <artifactItems>
                <artifactItem>
                  <groupId>org.glassfish.hk2</groupId>
                  <artifactId>hk2-api</artifactId>
                  <version>3.1.1</version>
                  <outputDirectory>${rar.content}/META-INF/licenses/hk2-api</outputDirectory>
                </artifactItem>
                <artifactItem>
                  <groupId>jakarta.inject</groupId>
                  <artifactId>jakarta.inject-api</artifactId>
                  <version>2.0.1</version>
                  <outputDirectory>${rar.content}/META-INF/licenses/jakarta.inject-api</outputDirectory>
                </artifactItem>
                <artifactItem>
                  <groupId>io.lettuce</groupId>
                  <artifactId>lettuce-core</artifactId>
                  <outputDirectory>${rar.content}/META-INF/licenses/lettuce-core</outputDirectory>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-rar-plugin</artifactId>
        <configuration>
          <rarResources>
            <rarResource>
              <directory>${project.basedir}/../..</directory>
              <includes>
                <include>LICENSE</include>
              </includes>
              <targetPath>META-INF</targetPath>
            </rarResource>
          </rarResources>
          <includeJar>false</includeJar>
          <archive>
            <manifestEntries>
              <!-- WildFly shows a deployment no jdk.* module unless it asks. -->
              <Dependencies>jdk.jfr optional</Dependencies>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
