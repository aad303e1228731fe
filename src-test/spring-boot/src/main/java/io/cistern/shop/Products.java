package io.cistern.shop;

import jakarta.persistence.LockModeType;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;

interface Products extends JpaRepository<Product, Long> {
  Product findByName(String name);

  @Lock(LockModeType.PESSIMISTIC_WRITE)
  Product findLockedByName(String name);
}
