/** Spring Data Redis's connection factory on a Cistern pool. */
@NullMarked
package io.cistern.spring.redis;

import org.jspecify.annotations.NullMarked;
