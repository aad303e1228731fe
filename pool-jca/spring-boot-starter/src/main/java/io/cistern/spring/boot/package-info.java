/** Spring Boot's auto-configurations for Cistern's pools. */
@NullMarked
package io.cistern.spring.boot;

import org.jspecify.annotations.NullMarked;
