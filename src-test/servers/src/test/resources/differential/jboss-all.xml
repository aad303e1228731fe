<jboss xmlns="urn:jboss:1.0">
  <batch xmlns="urn:jboss:batch-jberet:1.0">
    <job-repository><named name="jobs"/></job-repository>
  </batch>
</jboss>
