<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE glassfish-ejb-jar PUBLIC "-//GlassFish.org//DTD GlassFish Application Server 3.1 EJB 3.1//EN"
  "http://glassfish.org/dtds/glassfish-ejb-jar_3_1-1.dtd">
<glassfish-ejb-jar>
  <enterprise-beans/>
  <!-- Otherwise the bean takes a server-wide name, and no other application could pack it. -->
  <disable-nonportable-jndi-names>true</disable-nonportable-jndi-names>
</glassfish-ejb-jar>
