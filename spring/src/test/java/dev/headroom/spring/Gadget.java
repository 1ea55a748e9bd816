package dev.headroom.spring;

import jakarta.persistence.Cacheable;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;

@Entity
@Cacheable
class Gadget {
    @Id
    @GeneratedValue
    long id;
}
