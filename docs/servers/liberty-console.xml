<?xml version="1.0" encoding="UTF-8"?>
<!--
  Deploys cistern-admin.ear from the server's folder, at http://localhost:9991/cistern-admin/ and
  nowhere else. Liberty runs every endpoint on one thread pool, which grows only slowly while its
  threads wait. Keep coreThreads above the sum of the pools' maxTotal and maxWaiters, and the
  console always finds a thread.

    <include location="liberty-console.xml"/>
-->
<server>
  <executor coreThreads="200"/>
  <httpEndpoint id="cistern-admin" host="127.0.0.1" httpPort="9991"/>
  <virtualHost id="cistern-admin" allowFromEndpointRef="cistern-admin">
    <hostAlias>*:9991</hostAlias>
  </virtualHost>
  <enterpriseApplication name="cistern-admin" location="${server.config.dir}/cistern-admin.ear">
    <web-bnd moduleName="cistern-console"><virtual-host name="cistern-admin"/></web-bnd>
  </enterpriseApplication>
</server>
