# This is what an application on HikariCP and Lettuce has. Nothing here knows of Cistern.
spring:
  datasource:
    hikari:
      pool-name: shop
      maximum-pool-size: 30
      minimum-idle: 2
      connection-timeout: 20000
      data-source-properties:
        ApplicationName: shop
  data:
    redis:
      database: 2
      timeout: 20s
      client-name: shop
  jpa:
    open-in-view: true
  sql:
    init:
      mode: always
  cache:
    redis:
      time-to-live: 10m
management:
  endpoints:
    web:
      exposure:
        include: health, metrics
  endpoint:
    health:
      show-details: always
